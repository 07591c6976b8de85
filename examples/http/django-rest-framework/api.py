# mypy: allow-subclassing-any
"""A notes API, after the tutorial of Django REST framework."""

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.views import SpectacularAPIView
from notes.models import Note
from rest_framework import routers, serializers, views, viewsets
from rest_framework.authtoken.views import obtain_auth_token
from rest_framework.request import Request
from rest_framework.response import Response


class NoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = ("id", "title", "text", "stars")


class NoteViewSet(viewsets.ModelViewSet):
    queryset = Note.objects.order_by("id")
    serializer_class = NoteSerializer

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(owner=self.request.user)

    def perform_create(self, serializer: NoteSerializer) -> None:
        serializer.save(owner=self.request.user)


class CountView(views.APIView):
    throttle_scope = "count"

    def get(self, request: Request) -> Response:
        return Response({"count": request.user.notes.count()})


router = routers.SimpleRouter()
router.register("notes", NoteViewSet)
urlpatterns = [
    *router.urls,
    path("count/", CountView.as_view()),
    path("token/", obtain_auth_token),
    path("schema/", SpectacularAPIView.as_view()),
]
