"""Settings, from variables that start with KEYSERVER_ (docs/operating.md)."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KEYSERVER_", frozen=True, hide_input_in_errors=True
    )

    database: str = Field(default="sqlite:///keyserver.sqlite", repr=False)
    secret: SecretStr | None = Field(default=None, min_length=32)
    name: str = "directory@localhost.localdomain"
    """The address that its mail comes from and its key is made out to."""
    outbox: Path = Path("outbox")
    smtp_url: SecretStr | None = None
    dns_server: str = ""
    trusted_proxies: str = ""
    delay_seconds: float = Field(default=7 * 86400, ge=1)
    key_tries: int = Field(default=2**16, ge=64)
    directory_tries: int = Field(default=2**24, ge=64, le=2**30)
    requests_per_minute: int = Field(default=1200, ge=1)
    max_body_bytes: int = Field(default=10_000_000, ge=10_000)
