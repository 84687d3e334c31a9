"""What the scripts in bench/ share. Only the folder above holds scripts for people to run."""
