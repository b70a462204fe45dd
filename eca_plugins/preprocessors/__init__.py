"""The bundled preprocessors, one module for each family."""
