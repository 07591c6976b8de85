# mypy: allow-subclassing-any
from django.db import models


class Note(models.Model):
    owner = models.ForeignKey("auth.User", related_name="notes", on_delete=models.CASCADE)
    title = models.CharField(max_length=100, unique=True)
    text = models.TextField(blank=True)
    stars = models.IntegerField(default=0)
