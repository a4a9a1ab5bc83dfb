"""One module per suite, each with add_options(parser) and run(bench)."""
