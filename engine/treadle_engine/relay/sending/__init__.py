"""Admission, receipts and the answer's way back."""
