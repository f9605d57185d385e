"""Training the learned association, on public sequences and on simulated ones."""
