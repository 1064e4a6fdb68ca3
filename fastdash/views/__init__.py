"""One plot or group of controls a file. The pages in `apps/` compose them."""
