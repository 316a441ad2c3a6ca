from pi_lsp.cli.main import main

main()
