"""S3 and Cloud Storage, through fsspec. Its calls that take one path are used, since the others expand globs."""

import errno
import functools
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, timedelta
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import msgspec

from storyseg.errors import UsageError

if TYPE_CHECKING:
    import pyarrow.fs
    from _typeshed import WriteableBuffer

EXTRAS = {"s3": "aws", "gs": "gcp"}  # the extra that each scheme needs
_PARALLEL_REQUESTS = 8


class S3Options(msgspec.Struct, frozen=True):
    """What is not stated comes from the usual places of Amazon's clients."""

    endpoint_url: str | None = None
    region_name: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None
    session_token: str | None = None
    verify: bool | str | None = None  # or the path of a CA bundle
    disable_ssl: bool = False
    api_version: str | None = None

    def __repr__(self) -> str:
        return f"S3Options(endpoint_url={self.endpoint_url!r}, ...)"  # the keys stay out of logs


class GcsOptions(msgspec.Struct, frozen=True):
    """The credentials are Google's default ones, and without any the client is anonymous."""

    impersonate_service_account: str | None = None  # or a chain of delegates that ends with it, between commas


def scheme_of(url: str) -> str:
    scheme = url.partition("://")[0]
    if scheme not in EXTRAS:
        raise UsageError(f"{scheme}:// is not supported: use a local or mounted path, s3:// or gs://")
    return scheme


class Client:
    """One store's connections. A file is described by its size and a stamp that changes with its content."""

    scheme: str
    files: Any  # the fsspec file system
    _stamp: str  # the field of a listing that holds the stamp

    def read(self, url: str) -> bytes:
        with _as_os_error(url):
            return self.files.cat_file(url)

    def download(self, url: str, path: str) -> None:
        with _as_os_error(url):
            self.files.get_file(url, path)

    def upload(self, path: str, url: str) -> None:
        """The store shows the file only once it has all of it."""
        with _as_os_error(url):
            self.files.put_file(path, url)

    def open_ranges(self, url: str) -> BinaryIO:
        with _as_os_error(url):
            return cast(BinaryIO, _Ranges(self.files.open(url, "rb", cache_type="none"), url))

    def describe(self, url: str) -> tuple[int, str] | None:
        with suppress(FileNotFoundError), _as_os_error(url):
            if url.count("/") > 2 and self._stamp in (file := self._info(url)):
                return int(file["size"]), file[self._stamp]
        return None

    def objects(self, folder: str, prefix: str) -> Iterator[tuple[str, tuple[int, str]]]:
        """The files under a folder whose relative names have the prefix, in order."""
        with _as_os_error(folder):
            found = self.files.find(folder, prefix=prefix, detail=True)
        top = f"{folder.partition('://')[2]}/"
        for name, file in sorted(found.items()):
            if name.startswith(top) and not name.endswith("/") and self._stamp in file:  # consoles mark folders so
                yield name.removeprefix(top), (file["size"], file[self._stamp])

    def move(self, source: str, target: str) -> None:
        with _as_os_error(source):
            self.files.cp_file(source, target)
        self.remove(source)

    def remove(self, url: str) -> None:
        with suppress(FileNotFoundError), _as_os_error(url):
            self.files.rm_file(url)

    def remove_all(self, urls: list[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            list(pool.map(self.remove, urls, buffersize=4 * _PARALLEL_REQUESTS))

    def arrow_file_system(self, bucket: str) -> pyarrow.fs.FileSystem:
        """pyarrow's own. With one written in Python, a scan that is left unfinished can hang the process as it ends."""
        raise NotImplementedError

    def _info(self, url: str) -> dict[str, Any]:
        return self.files.info(url)


class _S3(Client):
    scheme, _stamp = "s3", "ETag"

    def __init__(self, options: S3Options) -> None:
        from s3fs import S3FileSystem

        self._options = options
        self.files = S3FileSystem(
            endpoint_url=options.endpoint_url,
            key=options.access_key_id,
            secret=options.secret_access_key,
            token=options.session_token,
            use_ssl=not options.disable_ssl,
            client_kwargs={name: getattr(options, name) for name in ("region_name", "verify", "api_version")},
            max_concurrency=1,  # parts that are fetched side by side could be of two versions of a file
            use_listings_cache=False,
            skip_instance_cache=True,
        )

    def arrow_file_system(self, bucket: str) -> pyarrow.fs.FileSystem:
        import pyarrow.fs

        options, variable = self._options, os.environ.get
        endpoint = options.endpoint_url or variable("AWS_ENDPOINT_URL_S3") or variable("AWS_ENDPOINT_URL")
        stated = options.region_name or variable("AWS_DEFAULT_REGION") or variable("AWS_REGION")
        return pyarrow.fs.S3FileSystem(
            endpoint_override=endpoint,
            region=(stated or "us-east-1") if endpoint else pyarrow.fs.resolve_s3_region(bucket),
            access_key=options.access_key_id,
            secret_key=options.secret_access_key,
            session_token=options.session_token,
            scheme="http" if options.disable_ssl else "https",
            tls_ca_file_path=options.verify if isinstance(options.verify, str) else None,
        )


class _Gcs(Client):
    scheme, _stamp = "gs", "generation"

    def __init__(self, options: GcsOptions) -> None:
        os.environ.setdefault("GCSFS_NO_TELEMETRY", "1")  # which would ask the metadata server about this machine
        from gcsfs.core import GCSFileSystem  # the package's default class is experimental, and also speaks gRPC

        self._options, self._token = options, _google_token(options)
        self.files = GCSFileSystem(token=self._token, use_listings_cache=False, skip_instance_cache=True)

    def arrow_file_system(self, bucket: str) -> pyarrow.fs.FileSystem:
        import pyarrow.fs
        from google.auth.transport.requests import Request

        settings: dict[str, Any] = {"anonymous": self._token == "anon", "retry_time_limit": timedelta(minutes=1)}
        if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
            scheme, _, host = emulator.rpartition("://")
            settings |= {"scheme": scheme or "http", "endpoint_override": host}
        elif "," in (accounts := self._options.impersonate_service_account or ""):
            with _as_os_error(f"gs://{bucket}"):  # pyarrow knows no delegates, so it gets an hour's token
                self._token.refresh(Request())
            expiry = self._token.expiry.replace(tzinfo=UTC)
            settings |= {"access_token": self._token.token, "credential_token_expiration": expiry}
        elif accounts:
            settings["target_service_account"] = accounts
        return pyarrow.fs.GcsFileSystem(**settings)

    def download(self, url: str, path: str) -> None:
        with _as_os_error(url):
            self.files.get_file(url, path, concurrency=1)

    def open_ranges(self, url: str) -> BinaryIO:
        with _as_os_error(url):  # with a generation, its look-up is one request, and all ranges are of one version
            file = self.files.open(url, "rb", cache_type="none", generation=self._info(url)["generation"])
            return cast(BinaryIO, _Ranges(file, url))

    def _info(self, url: str) -> dict[str, Any]:
        # gcsfs's own look-up races two requests, and drops the loser's connection.
        bucket, key, _ = self.files.split_path(url)
        return self.files.call("GET", "b/{}/o/{}", bucket, key, json_out=True)


def google_credentials(options: GcsOptions) -> Any:
    import google.auth
    from google.auth import impersonated_credentials

    scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    credentials, _ = google.auth.default(scopes)
    if not options.impersonate_service_account:
        return credentials
    *delegates, target = options.impersonate_service_account.split(",")
    return impersonated_credentials.Credentials(credentials, target, scopes, delegates)


def _google_token(options: GcsOptions) -> Any:
    from google.auth.exceptions import DefaultCredentialsError

    if os.environ.get("STORAGE_EMULATOR_HOST"):
        return "anon"
    try:
        return google_credentials(options)
    except DefaultCredentialsError:
        if options.impersonate_service_account:
            raise
        return "anon"


def client(options: S3Options | GcsOptions) -> Client:
    """One for each process, since connections must not cross a fork."""
    return _client(options, os.getpid())


@functools.cache
def _client(options: S3Options | GcsOptions, process: int) -> Client:
    kind: Any = _S3 if isinstance(options, S3Options) else _Gcs
    with _as_os_error(f"{kind.scheme}://"), suppress(ImportError):
        return kind(options)
    raise UsageError(f"{kind.scheme}:// needs the {EXTRAS[kind.scheme]} extra of storyseg")


@contextmanager
def _as_os_error(url: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        reason = "No such bucket" if "bucket does not exist" in str(error) else os.strerror(errno.ENOENT)
        raise FileNotFoundError(errno.ENOENT, reason, url) from error
    except Exception as error:  # each client has exceptions of its own
        number = errno.EACCES if isinstance(error, PermissionError) else errno.EIO
        raise OSError(number, " ".join(str(error).split()) or type(error).__name__, url) from error


class _Ranges(io.RawIOBase):
    """An fsspec file whose failures are OSErrors."""

    def __init__(self, file: Any, url: str) -> None:
        self._file, self._url = file, url

    def readinto(self, buffer: WriteableBuffer) -> int:
        with _as_os_error(self._url):
            return self._file.readinto(buffer)

    def readall(self) -> bytes:
        with _as_os_error(self._url):
            return self._file.read()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _as_os_error(self._url):
            return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()
