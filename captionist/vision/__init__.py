"""From pixels to features: encoders, their conversion, and the HDF5 stores."""
