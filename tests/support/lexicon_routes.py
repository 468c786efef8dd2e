"""What each route of Lexicon's Local API does, for the server in `lexicon.py`."""

import json
import os
import time
import unicodedata

from tests.support.lexicon_search import NUMBERS, TEXTS, Failure, Thrown, matches

EDITABLE = {*TEXTS, *NUMBERS, "tags", "cuepoints", "tempomarkers", "archived", "incoming"} - {
    *("location", "bpm", "duration", "bitrate", "sampleRate", "sizeBytes")
}
BLANK = {
    **dict.fromkeys(TEXTS, ""),
    **dict.fromkeys((*NUMBERS, "archived", "incoming"), 0),
    **dict.fromkeys(("lastPlayed", "archivedSince", "fingerprint", "streamingService", "streamingId")),
    "type": "0",
    "importSource": "1",
    "beatshiftCase": None,
    "tags": [],
    "cuepoints": [],
    "tempomarkers": [],
    "dateAdded": "2020-01-01T12:00:00.000Z",
    "dateModified": "2020-01-01T12:00:00.000Z",
    "data": {},
}
ACTION_PREFIXES = (
    "MusicPlayer_",
    "Application_",
    "TrackBrowser_",
    "AudioAnalyzer_",
    "Navigation_",
    "Playlists_",
)
SOURCES = {
    "all": lambda track: True,
    "non-archived": lambda track: not track.get("archived"),
    "archived": lambda track: track.get("archived"),
    "incoming": lambda track: track.get("incoming"),
}


def unique(location):
    return unicodedata.normalize("NFC", location).lower()


def require(parameters, *names, optional=()):
    for name in names:
        if name not in parameters:
            raise Failure(5, f"'{name}' is required")
    for name in parameters.keys() - {*names, *optional}:
        raise Failure(5, f"'{name}' is not allowed")


class Routes:
    def __init__(self, library, old):
        self.old = old
        self.tracks = {track["id"]: track for track in library["tracks"]}
        self.categories = {each["id"]: each for each in library["categories"]}
        self.tags = {each["id"]: each for each in library["tags"]}
        self.playlists = {each["id"]: each for each in library["playlists"]}
        self.root_id = next(each["id"] for each in library["playlists"] if each["parentId"] is None)
        self.selected = []
        self.loaded = None  # a library track's id, or the dict that a Beatport track shows as
        self.position, self.playing_since = 0.0, None
        self.actions = []
        # For large libraries that only the routes change: a page is encoded once.
        self.keep_pages, self._pages = False, {}

    def call(self, method, path, parameters):
        name = f"{method.lower()}{(path or '').replace('/', '_').replace('-', '_')}"
        new_only = name in ("get_tracks_selected", "get_playlists_selected", "patch_track_location")
        if not path or not hasattr(self, name) or (self.old and new_only):
            raise Failure(4, "Endpoint does not exist")
        if method != "GET":
            self._pages.clear()
        return getattr(self, name)(parameters)

    def record(self, track_id):
        if not isinstance(track_id, int):
            raise Failure(5, "'id' must be a number")
        if track_id not in self.tracks:
            raise Failure(100, "TrackNotExist")
        track = BLANK | self.tracks[track_id]
        return track | {"locationUnique": unique(track["location"]), "hasCuepoints": False}

    def get_track(self, parameters):
        require(parameters, "id")
        return {"data": {"track": self.record(parameters["id"])}}

    def get_tracks(self, parameters):
        require(parameters, optional=("limit", "offset", "source", "fields", "sort"))
        if not self.keep_pages:
            return self._listing(parameters, lambda track: True)
        if (key := json.dumps(parameters)) not in self._pages:
            self._pages[key] = json.dumps(self._listing(parameters, None)).encode()
        return self._pages[key]

    def get_search_tracks(self, parameters):
        paging = () if self.old else ("limit", "offset")
        require(parameters, "filter", optional=("source", "fields", "sort", *paging))
        labels = {tag["id"]: tag["label"] for tag in self.tags.values()}
        return self._listing(
            parameters, lambda track: matches(BLANK | track, parameters["filter"], labels, self.old)
        )

    def _listing(self, parameters, wanted):
        limit, offset, fields = (
            parameters.get("limit", 1000),
            parameters.get("offset", 0),
            parameters.get("fields"),
        )
        if not 1 <= limit <= 1000:
            raise Failure(5, "'limit' must be between 1 and 1000")
        if fields and set(fields) - {*BLANK, "id", "locationUnique"}:
            raise Failure(5, f"'fields' has a value that is not allowed, value: {fields}")
        if not isinstance(sort := parameters.get("sort", []), list):
            raise Failure(5, f"'sort' must be an array, value: {sort}")
        kept = ("order", parameters.get("source", "non-archived"), json.dumps(sort))
        if wanted or not (tracks := self._pages.get(kept)):
            tracks = [
                each
                for each in self.tracks.values()
                if SOURCES[kept[1]](each) and (not wanted or wanted(each))
            ]
            for order in reversed(sort):
                if self.old and "dir" not in order:
                    raise Thrown("Cannot read properties of undefined")
                blank = 0 if order["field"] in (*NUMBERS, "id") else ""
                tracks.sort(
                    key=lambda each: each.get(order["field"]) or blank, reverse=order.get("dir") == "desc"
                )
            if not wanted:
                self._pages[kept] = tracks
        page = [self.record(track["id"]) for track in tracks[offset : offset + limit]]
        if fields:
            page = [
                {name: track[name] for name in (*fields, "type", "archived", "location")} for track in page
            ]
        return {"data": {"total": len(tracks), "limit": limit, "offset": offset, "tracks": page}}

    def get_tracks_selected(self, parameters):
        return {"data": {"ids": self.selected}}

    def get_playlists_selected(self, parameters):
        return {"data": {"ids": []}}

    def patch_track(self, parameters):
        require(parameters, "id", "edits")
        track, edits = self.record(parameters["id"]), dict(parameters["edits"])
        for name, value in edits.items():
            if name not in EDITABLE or (name in NUMBERS and isinstance(value, bool) and not self.old):
                raise Failure(5, f"'{name}' is not allowed")
            if name in NUMBERS and isinstance(value, str):
                edits[name] = int(value) + (track[name] if value[0] in "+-" else 0)
            elif value is None:
                edits[name] = BLANK[name]
            elif name == "tags":
                edits[name] = [tag for tag in self.tags if tag in value]
        self.tracks[track["id"]].update(edits)
        if self.old:
            return {} if "tags" in edits else parameters
        return self.get_track({"id": track["id"]})

    def patch_track_location(self, parameters):
        require(parameters, "id", "location", optional=["checkFileExists"])
        track, location = self.record(parameters["id"]), parameters["location"]
        if any(
            unique(each.get("location", "")) == unique(location)
            for each in self.tracks.values()
            if each["id"] != track["id"]
        ):
            raise Failure(110, "Location belongs to another track")
        if parameters.get("checkFileExists", True) and not os.path.isfile(location):
            raise Failure(111, "File does not exist")
        self.tracks[track["id"]]["location"] = location
        return self.get_track({"id": track["id"]})

    def post_tracks(self, parameters):
        require(parameters, "locations")
        added = [self._add(self.tracks, {"location": each}) for each in parameters["locations"]]
        return {"data": {"tracks": [each | {"archived": False, "incoming": True} for each in added]}}

    def delete_tracks(self, parameters):
        require(parameters, "ids")
        for track_id in parameters["ids"]:
            self.tracks.pop(track_id, None)
        return {}

    @staticmethod
    def _add(things, thing):
        """The id of the newest thing is used again once it is deleted, as SQLite's rowids are."""
        thing["id"] = max(things, default=0) + 1
        things[thing["id"]] = thing
        return thing

    @staticmethod
    def _find(things, thing_id, code, message):
        if thing_id not in things:
            raise Failure(code, message)
        return things[thing_id]

    def _playlist(self, playlist_id):
        return self._find(self.playlists, playlist_id, 101, "PlaylistNotExist")

    def _children(self, playlist_id):
        inside = [each for each in self.playlists.values() if each["parentId"] == playlist_id]
        return sorted(inside, key=lambda each: (each["position"], each["id"]))

    def _node(self, playlist, nested=False):
        node = {name: value for name, value in playlist.items() if name != "trackIds"}
        node |= {"folderType": "1" if playlist["id"] == self.root_id else None, "data": None}
        if nested and playlist["type"] == "1":
            node["playlists"] = [self._node(each, nested) for each in self._children(playlist["id"])]
        return node

    def _members(self, playlist):
        if playlist["type"] == "1":
            ids = [each for child in self._children(playlist["id"]) for each in self._members(child)]
            return ids if self.old else list(dict.fromkeys(ids))
        if playlist["type"] == "2":
            return list(playlist["trackIds"])
        smartlist = playlist["smartlist"]
        join = all if smartlist["matchAll"] else any
        tracks = [BLANK | each for each in self.tracks.values() if not each.get("archived")]
        return [each["id"] for each in tracks if join(self._meets(each, rule) for rule in smartlist["rules"])]

    @staticmethod
    def _meets(track, rule):
        value, wanted = track.get(rule["field"]), rule["values"]
        return {
            "NumberEquals": lambda: value == wanted[0],
            "NumberGreaterThan": lambda: value > wanted[0],
            "NumberBetween": lambda: wanted[0] <= value <= wanted[1],
            "StringContains": lambda: wanted[0].lower() in value.lower(),
            "TagsIncludes": lambda: set(wanted) <= set(value),
        }.get(rule["operator"], lambda: False)()

    def get_playlists(self, parameters):
        return {"data": {"playlists": [self._node(self.playlists[self.root_id], nested=True)]}}

    def get_playlist(self, parameters):
        require(parameters, "id")
        playlist = self._playlist(parameters["id"])
        return {"data": {"playlist": self._node(playlist) | {"trackIds": self._members(playlist)}}}

    def get_playlist_by_path(self, parameters):
        require(parameters, "path", optional=["type"])
        found = [self.playlists[self.root_id]]
        for name in parameters["path"]:
            found = [child for each in found for child in self._children(each["id"]) if child["name"] == name]
        typed = [each["id"] for each in found if each["type"] == str(parameters.get("type", "2"))]
        return self.get_playlist({"id": typed[0] if typed else 0})

    def _folder(self, folder_id):
        if self._find(self.playlists, folder_id, 103, "Parent does not exist")["type"] != "1":
            raise Failure(102, "Parent is not a folder")
        return folder_id

    def post_playlist(self, parameters):
        require(parameters, "name", "type", optional=("parentId", "smartlist"))
        parent = self._folder(parameters.get("parentId", self.root_id))
        position = max((each["position"] for each in self._children(parent)), default=-1) + 1
        made = {"type": str(parameters["type"]), "parentId": parent, "position": position, "trackIds": []}
        return {"data": {"id": self._add(self.playlists, parameters | made)["id"]}}

    def patch_playlist(self, parameters):
        require(parameters, "id", optional=("name", "parentId", "position", "smartlist"))
        playlist = self._playlist(parameters["id"])
        if playlist["id"] == self.root_id:
            raise Failure(112, "The root cannot be changed")
        self._folder(parameters.get("parentId", playlist["parentId"]))
        playlist.update(parameters)
        if "position" in parameters and not self.old:
            siblings = [each for each in self._children(playlist["parentId"]) if each is not playlist]
            siblings.insert(parameters["position"], playlist)
            for position, each in enumerate(siblings):
                each["position"] = position
        return {"data": {"id": playlist["id"]}}

    def delete_playlists(self, parameters):
        require(parameters, "ids")
        if self.root_id in parameters["ids"]:
            raise Failure(112, "The root cannot be deleted")
        for playlist_id in parameters["ids"]:
            self.delete_playlists({"ids": [each["id"] for each in self._children(playlist_id)]})
            self.playlists.pop(playlist_id, None)
        return {}

    def _entries(self, parameters):
        require(parameters, "id", "trackIds", optional=["index"])
        if (playlist := self._playlist(parameters["id"]))["type"] != "2":
            raise Failure(104, "Wrong playlist type")
        return playlist["trackIds"]

    def patch_playlist_tracks(self, parameters):
        entries = self._entries(parameters)
        index = parameters.get("index", len(entries))
        entries[index:index] = [each for each in dict.fromkeys(parameters["trackIds"]) if each not in entries]
        return {}

    def delete_playlist_tracks(self, parameters):
        entries = self._entries(parameters)
        entries[:] = [each for each in entries if each not in parameters["trackIds"]]
        return {}

    def _category(self, category):
        # Old versions can list the wrong tags here.
        tags = [tag["id"] for tag in self.tags.values() if tag["categoryId"] == category["id"]]
        return {"tags": tags} | category if self.old else category | {"tags": tags}

    def get_tags(self, parameters):
        categories = [self._category(each) for each in self.categories.values()]
        return {"data": {"categories": categories, "tags": list(self.tags.values())}}

    @staticmethod
    def _require_free(things, parameters, code):
        others = (each for each in things.values() if each["id"] != parameters.get("id"))
        if any(each["label"] == parameters.get("label") for each in others):
            raise Failure(code, "Label already exists")

    def post_tag(self, parameters):
        require(parameters, "categoryId", "label")
        self._find(self.categories, parameters["categoryId"], 105, "No such category")
        self._require_free(self.tags, parameters, 106)
        return self._add(self.tags, parameters | {"position": len(self.tags), "shortcut": None})

    def patch_tag(self, parameters):
        require(parameters, "id", optional=("categoryId", "label", "position"))
        self._require_free(self.tags, parameters, 106)
        self._find(self.tags, parameters["id"], 109, "No such tag").update(parameters)
        return self.tags[parameters["id"]]

    def delete_tag(self, parameters):
        require(parameters, "id")
        del self.tags[self._find(self.tags, parameters["id"], 109, "No such tag")["id"]]
        for track in self.tracks.values():
            track["tags"] = [tag for tag in track.get("tags", []) if tag != parameters["id"]]
        return {}

    def post_tag_category(self, parameters):
        require(parameters, "label", optional=["color"])
        self._require_free(self.categories, parameters, 107)
        return self._category(self._add(self.categories, parameters | {"position": len(self.categories)}))

    def patch_tag_category(self, parameters):
        require(parameters, "id", optional=("label", "color", "tags", *(() if self.old else ["position"])))
        self._require_free(self.categories, parameters, 107)
        self._find(self.categories, parameters["id"], 105, "No such category").update(parameters)
        return self._category(self.categories[parameters["id"]])

    def delete_tag_category(self, parameters):
        require(parameters, "id")
        del self.categories[self._find(self.categories, parameters["id"], 105, "No such category")["id"]]
        for tag in [each for each in self.tags.values() if each["categoryId"] == parameters["id"]]:
            self.delete_tag({"id": tag["id"]})
        return {}

    @property
    def seconds(self):
        return self.position + (time.monotonic() - self.playing_since if self.playing_since else 0)

    def get_playing(self, parameters):
        if self.loaded is None:
            stale = {"progress": 0, "currentTime": self.position}
            return {"data": {"track": None} | stale}
        track = self.loaded
        if isinstance(track, int):
            track = self.record(track) | ({} if self.old else {"waveform": [0.5] * 2000})
        progress = self.seconds / track["duration"] if track["duration"] else 0
        return {"data": {"track": track, "progress": progress, "currentTime": self.seconds}}

    def get_queue(self, parameters):
        return {"data": {"tracks": []}}

    def post_control(self, parameters):
        require(parameters, "action", optional=["parameters"])
        action, given = parameters["action"], parameters.get("parameters", {})
        if not action.startswith(ACTION_PREFIXES):
            raise Failure(5, "Unknown control action")
        self.actions.append((action, given))
        if action == "MusicPlayer_Load" and (track := self.tracks.get(given.get("id"))):
            self.loaded, self.position, self.playing_since = track["id"], 0.0, None
            if track.get("location", "").startswith("beatport:"):
                shown = {name: track.get(name) for name in ("title", "artist", "bpm")}
                self.loaded = shown | {"id": int(track["location"].rpartition("/")[2]), "duration": 120}
                self.loaded |= {
                    "streamingService": "0",
                    "url": "preview",
                    "headers": {"Authorization": "secret"},
                }
        elif action == "MusicPlayer_Play" and self.loaded:
            self.position, self.playing_since = self.seconds, time.monotonic()
        elif action in ("MusicPlayer_Pause", "MusicPlayer_Eject"):
            self.position, self.playing_since = self.seconds, None
            self.loaded = None if action.endswith("Eject") else self.loaded
        elif action == "MusicPlayer_Seek" and "seconds" in given:
            self.position, self.playing_since = given["seconds"], self.playing_since and time.monotonic()
        elif action == "Application_SetRating":
            for track_id in self.selected:
                self.tracks[track_id]["rating"] = given["amount"]
        return {}
