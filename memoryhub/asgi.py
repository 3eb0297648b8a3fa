import os
import warnings

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
# WhiteNoise reads its few small files synchronously.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")

_django = get_asgi_application()

from memoryhub.routing import Application  # noqa: E402 (it needs the apps loaded)

application = Application(_django)
