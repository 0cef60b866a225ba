"""The models that the examples of the database rules share."""

BOOKS = """
        from django.db import models

        class Author(models.Model):
            name = models.TextField()

        class Book(models.Model):
            author = models.ForeignKey(Author, models.CASCADE)
"""
