"""What every layer needs: errors, optional libraries, keys, users' own files and worker processes."""
