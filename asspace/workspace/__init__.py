"""The user's tree: configuration, finding files, their languages, embedded kernels and includes."""
