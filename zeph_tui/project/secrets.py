"""Which files and environment variables hold secrets."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH111, PTH118
import os
from fnmatch import translate
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from zeph_tui.base.text import compiled_late
from zeph_tui.config.files import cache_folder, config_file, data_folder

_FILE_NAMES = """
    .env .env.* .env-* .env_* .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf
    .htpasswd .git-credentials .vault-token .*_history kubeconfig credentials credentials.json
    credentials.toml .credentials.json client_secret*.json service[-_]account*.json
    secrets.json secrets.toml secrets.yaml secrets.yml .secrets id_rsa* id_dsa* id_ecdsa*
    id_ed25519* .envrc.*
"""
_EXTENSIONS = "env pem key p8 p12 pfx ppk jks keystore kdbx tfvars tfstate tfvars.json"
_FILE_ENDINGS = tuple(f".{each}" for each in _EXTENSIONS.split())  # Quicker than `*.pem` above.
_FILE_NAME = compiled_late("|".join(translate(name) for name in _FILE_NAMES.split()))
_BACKUP = compiled_late(r"(?:~|\.(?:bak|backup|old|orig|save|swp))$")
_MEANT_TO_BE_SHARED = (".example", ".sample", ".template", ".dist", ".pub")
_FOLDER_NAMES = frozenset((".ssh", ".gnupg", ".aws", ".kube", ".docker", ".azure", ".secrets"))

# Where programs keep sign-ins under other names. People export keys in their shell's files.
_IN_HOME = """
    .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .Xauthority .password-store .pki
    .local/share/keyrings .local/share/kwalletd .local/share/fish/fish_history .local/share/atuin
    .local/share/opencode/auth.json .local/share/uv/credentials .cache/huggingface/token
    .cache/huggingface/stored_tokens .huggingface .claude.json .codex/auth.json .codex/config.toml
    .claude/settings.json .claude/projects .gemini/oauth_creds.json .pi/agent/auth.json
    .cursor/mcp.json .m2/settings.xml .gradle/gradle.properties .yarnrc.yml .composer/auth.json
    .terraform.d/credentials.tfrc.json .terraformrc .s3cfg .boto .oci .kaggle .databrickscfg
    .fly/config.yml .mozilla .thunderbird Library/Keychains Library/Cookies Library/Safari
"""
_IN_CONFIG = """
    gh hub glab-cli gcloud op doctl heroku rclone sops configstore containers/auth.json
    git/credentials github-copilot pypoetry/auth.toml io.datasette.llm/keys.json fish/config.fish
    fish/fish_variables google-chrome chromium BraveSoftware microsoft-edge
"""
_IN_APPLICATION_SUPPORT = "Google/Chrome Firefox BraveSoftware"
_ON_THE_SYSTEM = "/etc/shadow /etc/gshadow /etc/ssl/private /run/secrets /run/credentials"
_NAMED_BY_VARIABLES = """
    KUBECONFIG GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE CLOUDSDK_CONFIG GNUPGHOME
    GH_CONFIG_DIR DOCKER_CONFIG PASSWORD_STORE_DIR NETRC HISTFILE XAUTHORITY
"""
_VARIABLE_NAME = compiled_late(
    r"(?i)(?:^|_)(?:KEYS?|PASS|PW|PAT|AUTH|AUTHORIZATION|COOKIES?|DSN|JWT|WEBHOOK|SALT)(?:_|\d|$)"
    r"|_PWD$|TOKENS?(?:_|\d|$)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE)KEY"
    r"|^(?:OP|BW)_SESSION|CONNECTION_STRING"
)


def is_secret(path: Path) -> bool:
    """Tell whether a path, or what it links to, usually holds keys."""
    target, places = Path(os.path.realpath(path)), secret_places()
    around = takewhile(open_folder().__ne__, (target, *target.parents))
    return any(
        is_secret_name(each.name, is_folder=os.path.isdir(each))  # noqa: PTH112
        or any(is_secret_name(part, is_folder=True) for part in each.parts)
        for each in (path, target)
    ) or any(str(each).lower() in places for each in around)


def open_folder() -> Path:
    """Return the one part of our own folders that is meant for models: the user's skills."""
    return _real_folder(config_file()) / "skills"


@lru_cache(maxsize=1)
def _real_folder(file: Path) -> Path:
    return Path(os.path.realpath(file.parent))


def is_secret_name(name: str, *, is_folder: bool) -> bool:
    """Letter case is ignored, as it is by the disks of macOS."""
    name = name.lower()
    if is_folder:
        return name in _FOLDER_NAMES
    name = _BACKUP.sub("", name)
    fits = name.endswith(_FILE_ENDINGS) or bool(_FILE_NAME.match(name))
    return fits and not name.endswith(_MEANT_TO_BE_SHARED)


def secret_places() -> dict[str, str]:
    """Return the real path of each usual home of credentials, by that path in lower case."""
    home = os.path.expanduser("~")
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    named = (os.environ.get(name, "") for name in _NAMED_BY_VARIABLES.split())
    ours = map(str, (config_file().parent, data_folder(), cache_folder()))
    return _places(home, config, (*ours, *named))


@lru_cache(maxsize=1)
def _places(home: str, config: str, others: tuple[str, ...]) -> dict[str, str]:
    lists = [
        (home, _IN_HOME),
        (config, _IN_CONFIG),
        (os.path.join(home, ".config"), _IN_CONFIG),
        (os.path.join(home, "Library/Application Support"), _IN_APPLICATION_SUPPORT),
        ("/", _ON_THE_SYSTEM),
    ]
    paths = [os.path.join(folder, name) for folder, names in lists for name in names.split()]
    paths += [path for value in others for path in value.split(os.pathsep) if path]
    real = set(map(os.path.realpath, paths)) - {os.devnull, os.path.realpath(home)}
    return {path.lower(): path for path in real}


def is_secret_variable(name: str) -> bool:
    return bool(_VARIABLE_NAME.search(name))
