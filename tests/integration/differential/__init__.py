"""Compares answers to random queries between plans, deployments and Oxigraph."""
