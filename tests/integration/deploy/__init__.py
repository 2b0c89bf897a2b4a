"""The packages, the compose file and the Helm chart."""
