"""Programs and libraries on disk: their code, their functions and their lines."""
