"""The entry point for gunicorn. It fills a fresh database."""

import os

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
application = get_wsgi_application()

call_command("migrate", run_syncdb=True, verbosity=0)
ada = get_user_model().objects.create_user("ada", password="ada-test-password")
ben = get_user_model().objects.create_user("ben", password="ben-test-password")
ada.notes.create(title="first")
ben.notes.create(title="second")
ada.notes.create(title="third")
