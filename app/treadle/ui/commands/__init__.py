"""Every command of the window is declared once, in `table`, for menus, shortcuts and palette."""
