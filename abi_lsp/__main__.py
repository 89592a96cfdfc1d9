from abi_lsp.cli.main import run

run()
