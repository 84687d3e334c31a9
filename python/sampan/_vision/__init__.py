"""OCR, the other tasks on pictures, and drawing what they find."""
