"""The routes that wait or take over their connection, once more over TLS."""

import certificates
import test_routes
import test_websocket


class OverTls:
    def start(self, *flags):
        return super().start(*certificates.flags(), *flags)


class Waiting(OverTls, test_routes.Waiting):
    pass


class Frames(OverTls, test_websocket.Frames):
    pass
