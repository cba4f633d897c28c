"""The points card as a value: its bands, risks, reasons and text, and the menu of its cut-offs."""
