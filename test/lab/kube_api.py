"""What the lab's controllers need of the Kubernetes API. They sleep until an object changes."""
import http.client
import json
import ssl
import sys
import threading
import time

FAILURES = (OSError, ValueError, http.client.HTTPException)


class Api:
    def __init__(self, host, ca_file, token):
        self.host = host
        self.tls = ssl.create_default_context(cafile=ca_file)
        self.tls.check_hostname = False
        self.token = token

    def request(self, path, method='GET', body=None, timeout=10):
        connection = http.client.HTTPSConnection(self.host, timeout=timeout, context=self.tls)
        headers = {'Authorization': f'Bearer {self.token}', 'Content-Type': 'application/merge-patch+json'}
        connection.request(method, path, body and json.dumps(body), {**headers, 'Connection': 'close'})
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(f'{method} {path}: {response.status} {response.read(300)}')
        return response

    def follow(self, paths):
        """Given {name: path of a list}, yields {name: its objects} once all are read, and after each change."""
        known = {}
        changed = threading.Event()

        def keep_current(name, path):
            while True:
                try:
                    for objects in self.watch(path):
                        known[name] = objects
                        changed.set()
                except FAILURES as error:
                    print(f'{name}: {error}', file=sys.stderr, flush=True)
                time.sleep(1)

        for entry in paths.items():
            threading.Thread(target=keep_current, args=entry, daemon=True).start()
        while changed.wait():
            time.sleep(0.1)  # changes come in bursts
            changed.clear()
            if len(known) == len(paths):
                yield dict(known)

    def watch(self, path):
        listed = json.load(self.request(path))
        objects = {key_of(item): item for item in listed['items']}
        yield list(objects.values())
        query = f'watch=1&timeoutSeconds=300&resourceVersion={listed["metadata"]["resourceVersion"]}'
        for line in self.request(f'{path}{"&" if "?" in path else "?"}{query}', timeout=310):
            event = json.loads(line)
            if event['type'] == 'ERROR':
                return
            if event['type'] == 'DELETED':
                objects.pop(key_of(event['object']), None)
            else:
                objects[key_of(event['object'])] = event['object']
            yield list(objects.values())


def key_of(item):
    return item['metadata'].get('namespace'), item['metadata']['name']
