from sparring.cli import main

if __name__ == "__main__":  # the server's worker processes load this file too
    main()
