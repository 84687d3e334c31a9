"""People's files as pixels: pictures, TIFFs and PDFs, and searchable PDFs made from them."""
