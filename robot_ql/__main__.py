"""`python -m robot_ql`."""

from robot_ql.cli.main import main

if __name__ == "__main__":
    main()
