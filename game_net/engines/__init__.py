"""Adapters for pygame and Panda3D. Each imports its engine only when it is used."""
