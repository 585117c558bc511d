"""Opening the bucket that a photo's s3:// address names."""

from typing import TYPE_CHECKING

from obstore.store import S3Store

from palate.registry.store import s3_store
from palate.settings import Settings

if TYPE_CHECKING:
    from obstore.store import S3Credential


def photo_bucket(name: str, settings: Settings) -> S3Store:
    """Open a bucket at the store's own S3, unless `PALATE_DOWNLOAD_S3_*` describe another."""
    if not (settings.download_s3_region or settings.download_s3_endpoint):
        return s3_store(f"s3://{name}")
    region = settings.download_s3_region or "us-east-1"
    keys: S3Credential = {
        "access_key_id": settings.download_s3_key_id,
        "secret_access_key": settings.download_s3_secret,
        "token": settings.download_s3_token,
        "expires_at": None,
    }
    # obstore fills whatever is left out from AWS_*, which are the store's. So all is given.
    return S3Store(
        name,
        region=region,
        endpoint=settings.download_s3_endpoint or f"https://s3.{region}.amazonaws.com",
        virtual_hosted_style_request=False,
        skip_signature=not settings.download_s3_key_id,
        credential_provider=lambda: keys,
        client_options={"allow_http": True},
        retry_config={"max_retries": 5},
    )
