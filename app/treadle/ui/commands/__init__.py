"""The window's commands. Each is declared once, in an `of_` module, for menus, keys and palette."""
