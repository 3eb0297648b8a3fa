"""The real models' files, which are downloaded once and kept in the cache."""

from memoryhub.runtime import folders
from memoryhub.runtime.models import model_files


def obtain(name):
    return model_files.obtain(name, folders.cache_dir(), lambda *_: None)
