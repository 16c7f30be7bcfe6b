from django.contrib.auth.views import LogoutView
from django.urls import path

from twinsift.web import (
    accounts,
    erasing,
    imports,
    languages,
    people,
    reshaping,
    signing_in,
)

urlpatterns = [
    path("uploads/", imports.upload, name="upload"),
    path("uploads/<uuid:upload_id>/", imports.preview, name="preview"),
    path("datasets/<str:name>/photos/", imports.upload_photos, name="upload-photos"),
    path(
        "datasets/<str:name>/imports/<int:import_id>/undo/",
        reshaping.undo,
        name="undo-import",
    ),
    path("datasets/<str:name>/reshape/", reshaping.reshape, name="reshape"),
    path("datasets/<str:name>/settings/setup/", reshaping.setup, name="setup"),
    path("datasets/<str:name>/withdraw/", reshaping.withdraw, name="withdraw"),
    path("datasets/<str:name>/erase/", erasing.erase, name="erase"),
    path("datasets/<str:name>/delete/", erasing.delete, name="delete"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/oidc/", signing_in.to_provider, name="to-provider"),
    path("sign-in/oidc/callback/", signing_in.from_provider, name="from-provider"),
    path(
        "sign-in/<int:user_id>/<str:token>/",
        signing_in.sign_in_link,
        name="sign-in-link",
    ),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.create_token, name="create-token"),
    path(
        "account/tokens/<int:token_id>/revoke/",
        accounts.revoke_token,
        name="revoke-token",
    ),
    path("account/language/", accounts.choose_language, name="choose-language"),
    path(
        "languages/<str:language>.js",
        languages.script_catalogue,
        name="script-catalogue",
    ),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.person_page, name="person"),
    path(
        "people/<int:user_id>/password/", people.reset_password, name="reset-password"
    ),
    path(
        "people/<int:user_id>/tokens/", people.create_token, name="create-their-token"
    ),
    path(
        "people/<int:user_id>/tokens/<int:token_id>/revoke/",
        people.revoke_token,
        name="revoke-their-token",
    ),
]
