"""Things that stand in for one another, so that naming one raises a question about the others."""

import re
from functools import lru_cache

# A project or a person has one of each of these at a time, as a rule.
_EXCLUSIVE = {
    "front-end framework": "react vue angular svelte solidjs ember preact",
    "web framework": "django flask fastapi rails laravel express nestjs gin spring symfony phoenix",
    "database": "postgres postgresql mysql mariadb sqlite mongodb "
    "mongo oracle dynamodb cockroachdb",
    "API style": "rest grpc graphql soap thrift trpc",
    "message queue": "rabbitmq kafka sqs nats pulsar activemq rocketmq",
    "logging library": "slog zerolog logrus zap log4j logback winston pino loguru structlog",
    "bundler": "webpack vite rollup esbuild parcel turbopack rspack",
    "JavaScript package manager": "npm yarn pnpm",
    "Python package manager": "pip poetry uv pipenv conda pdm",
    "Java build tool": "maven gradle",
    "CI service": "jenkins circleci travis buildkite teamcity github-actions gitlab-ci",
    "code host": "github gitlab bitbucket gitea gitee",
    "issue tracker": "jira linear trello asana youtrack clickup",
    "indentation": "tabs spaces 空格",
    "naming style": "snake_case camelcase pascalcase kebab-case 驼峰 下划线",
    "units": "metric imperial 公制 英制",
    "temperature scale": "celsius fahrenheit 摄氏 华氏",
    "spelling": "british american 简体 繁体",
    "length": "short brief concise terse long detailed thorough 简短 简洁 详细",
    "tone": "formal casual informal 正式 随意",
    "seat": "aisle window",
    "theme": "dark light 深色 浅色",
    "shift": "night day 夜班 白班",
    "visibility": "public private",
    "obligation": "required mandatory optional forbidden",
    "working hours": "full-time part-time 全职 兼职",
}
# Of these, two at once are common.
_SHARED = {
    "colour": "red green blue yellow black white grey gray navy orange purple pink brown",
    "programming language": "python go golang rust java kotlin swift typescript javascript ruby "
    "php scala elixir c# c++ dart",
    "operating system": "windows macos linux ubuntu debian fedora arch centos alpine nixos",
    "editor": "vim neovim emacs vs-code vscode zed cursor sublime intellij pycharm helix",
    "browser": "chrome firefox safari edge brave",
    "hosting": "aws gcp azure heroku vercel netlify fly.io hetzner "
    "digitalocean render 阿里云 腾讯云",
    "cache": "redis memcached valkey",
    "test runner": "jest vitest mocha pytest unittest",
    "styling": "tailwind bootstrap sass",
    "team chat": "slack teams discord 钉钉 飞书 企业微信",
    "notes app": "evernote obsidian notion onenote logseq",
    "phone": "iphone android pixel galaxy 华为 小米 oppo vivo",
    "music service": "spotify tidal deezer apple-music",
    "language": "english chinese spanish french german italian portuguese japanese korean dutch "
    "中文 英文 英语 日语",
}
EXCLUSIVE = frozenset(_EXCLUSIVE)
_CATEGORY = {
    name: category for category, names in (_EXCLUSIVE | _SHARED).items() for name in names.split()
}
_NAMES = re.compile(
    r"(?<![a-z0-9_])(?:{})(?![a-z_+#])".format(
        "|".join(
            re.escape(name).replace(r"\-", "[ -]") for name in sorted(_CATEGORY, key=len)[::-1]
        )
    ),
    re.IGNORECASE,
)
# Everyday words, which name a product only with a capital in mid-sentence.
_AMBIGUOUS = frozenset(
    """rest go spring express ember gin phoenix oracle soap zap parcel yarn poetry linear rust swift
    ruby dart arch alpine cursor sublime edge brave render slack teams notion pixel galaxy tidal
    react windows safari rails flask pip mocha""".split()  # noqa: SIM905
)
# Adjectives, which tell two like statements apart but name no subject.
_NO_TOPIC = frozenset(
    {"spelling", "length", "tone", "seat", "theme", "shift", "language", "colour"}
)


@lru_cache(maxsize=4096)
def named_in(text: str) -> dict[str, frozenset[str]]:
    """Return the known things that a text names, by category."""
    found: dict[str, frozenset[str]] = {}
    for match in _NAMES.finditer(text):
        name = match[0].lower().replace(" ", "-")
        if name in _CATEGORY and (name not in _AMBIGUOUS or match[0] != name):
            found[_CATEGORY[name]] = found.get(_CATEGORY[name], frozenset()) | {name}
    return found


def topic_of(text: str) -> str:
    return next((category for category in named_in(text) if category not in _NO_TOPIC), "")
