"""The bundled feature transforms."""
