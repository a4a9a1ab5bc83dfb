/*
 * room.h
 *	  Arrays that grow, or say that they cannot.
 */
#ifndef RF_ROOM_H
#define RF_ROOM_H

extern bool rf_grow(void *array_pointer, int *capacity, int count, Size size);

/* As rf_grow(), which it calls only if there is no room for so many elements. */
#define rf_make_room(array, capacity, count) \
	((count) <= (capacity) || rf_grow(&(array), &(capacity), count, sizeof(*(array))))

#endif /* RF_ROOM_H */
