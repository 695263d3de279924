"""Until storyseg.stories imports from `naming`."""

from storyseg.feed.naming import name_stories as name_stories
