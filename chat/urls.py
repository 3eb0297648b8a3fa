from django.urls import path

from chat.views import chats, erasing, replies, sidebar

urlpatterns = [
    path("", chats.home, name="home"),
    path("chats/", sidebar.show, name="chats"),
    path("chats/new/", chats.start, name="chat-start"),
    path("chats/<uuid:chat_id>/", chats.show, name="chat"),
    path("chats/<uuid:chat_id>/send/", chats.send, name="chat-send"),
    path("chats/<uuid:chat_id>/edit/", chats.edit, name="chat-edit"),
    path("chats/<uuid:chat_id>/regenerate/", chats.regenerate, name="chat-regenerate"),
    path("chats/<uuid:chat_id>/rename/", chats.rename, name="chat-rename"),
    path("chats/<uuid:chat_id>/delete/", chats.delete, name="chat-delete"),
    path("messages/<uuid:message_id>/", chats.message, name="message"),
    path("messages/<uuid:message_id>/forget/", erasing.mute, name="message-mute"),
    path("messages/<uuid:message_id>/restore/", erasing.unmute, name="message-unmute"),
    path("attachments/<uuid:attachment_id>/", chats.attachment, name="attachment"),
    path("replies/<uuid:reply_id>/stream/", replies.stream, name="reply-stream"),
    path("replies/<uuid:reply_id>/stop/", replies.stop, name="reply-stop"),
    path("replies/<uuid:reply_id>/sources/", replies.show_sources, name="reply-sources"),
    path("notices/<uuid:notice_id>/keep/", replies.keep, name="notice-keep"),
    path("notices/<uuid:notice_id>/forget/", replies.forget, name="notice-forget"),
    path("memories/forget/", erasing.forget, name="memory-forget"),
    path("projects/<uuid:project_id>/delete/", erasing.delete_project, name="project-delete"),
]
