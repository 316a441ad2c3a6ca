"""Sessions in, pages out. A page is printed as text or as Markdown; nothing here reads settings or writes."""
