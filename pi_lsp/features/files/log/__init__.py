"""What a log alone says about the disk, in the order in which it happened."""
