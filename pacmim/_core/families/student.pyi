from .family import Family

class Student(Family):
    def __init__(self) -> None: ...
