"""What every part needs: arguments, errors, files, long calls and text."""
