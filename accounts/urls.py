from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts import admin_views, languages, views

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>/", views.sign_in_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.create_token, name="create-token"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("account/language/", views.choose_language, name="choose-language"),
    path("languages/<str:language>.js", languages.script_catalogue, name="script-catalogue"),
    path("people/", admin_views.people, name="people"),
    path("people/<int:user_id>/", admin_views.person_page, name="person"),
    path("people/<int:user_id>/password/", admin_views.reset_password, name="reset-password"),
    path("people/<int:user_id>/tokens/", admin_views.create_token, name="create-their-token"),
    path("people/<int:user_id>/tokens/<int:token_id>/revoke/", admin_views.revoke_token, name="revoke-their-token"),
]
