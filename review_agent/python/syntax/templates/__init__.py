"""Django and Jinja templates, read without running them. Only `names` is loaded until a template matters."""
