"""Tells from its name what kind of text a file holds."""

from pi_lsp.base.patterns import lazy_regex

PROSE = lazy_regex(r"(?i).*\.(?:md|mdx|rst|adoc)")  # checks seldom read it
SOURCE = lazy_regex(
    r"(?i).*\.(?:pyi?|[cm]?[jt]sx?|go|rs|rb|php|java|kts?|scala|swift|cs|fs|[ch](?:pp|xx)?|cc|mm?|zig|exs?|erl|hs|mli?"
    r"|clj|dart|lua|p[lm]|r|jl|nix|(?:ba|z)?sh|ps1|vue|svelte|astro|s?css|proto|graphql|tf|gradle|cmake|mk)"
    r"|(?:.*[/\\])?(?:makefile|dockerfile|justfile|gemfile|rakefile|go\.mod|package\.json|cmakelists\.txt)"
)
SOURCE_OR_DATA = lazy_regex(r"(?i).*\.(?:jsonc?|ya?ml|toml|ini|cfg|xml|html?|sql)")
"""People write such files, but programs also save their output in them."""
