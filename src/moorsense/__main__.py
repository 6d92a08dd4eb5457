from moorsense.cli import main

main()
