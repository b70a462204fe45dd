"""The bundled classifiers."""
