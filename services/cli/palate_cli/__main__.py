from palate_cli.main import main

main()
