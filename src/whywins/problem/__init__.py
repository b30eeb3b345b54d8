"""What any problem and any algorithm offers."""
