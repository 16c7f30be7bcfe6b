from django.urls import path

from evaluation import views

urlpatterns = [
    path("quality/", views.quality, name="quality"),
    path("quality/summary/", views.quality_summary, name="quality-summary"),
    path("quality/tune/", views.tune, name="tune"),
    path("quality/proposals/<int:proposal_id>/apply/", views.apply, name="apply"),
    path("sample/", views.sample, name="sample"),
    path("model/", views.model_page, name="model"),
    path("model/train/", views.train, name="train"),
    path("model/<int:number>/activate/", views.activate, name="activate"),
]
