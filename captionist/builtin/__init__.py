"""The built-in data sets: the drawn demo and Flickr8k."""
